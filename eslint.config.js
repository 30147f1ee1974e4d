import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", ".tools/", "crates/*/bundles/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "always", { null: "ignore" }], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["crates/relay/extension/**"], languageOptions: { globals: globals.webextensions } },
  { files: ["tests/**", "scripts/**", "packaging/**", "eslint.config.js"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.jsx"],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    // ESLint does not count a component's use in JSX.
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: "^[A-Z]" }] },
  },
];
