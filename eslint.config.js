import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", ".tools/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "always", { null: "ignore" }], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["tests/**", "eslint.config.js"], languageOptions: { globals: globals.node } },
];
