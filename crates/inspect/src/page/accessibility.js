// Drives axe-core, which the host has put into the same isolated world. Each frame checks itself, and the top one sums up.

/** `ancestry` names an element in the same way in every frame, and unlike `target` it does not depend on the rules. */
const OPTIONS = { ancestry: true, resultTypes: ["violations", "incomplete"], preload: false };
const MAX_CHARS = 4000;

const world = /** @type {{axe: any, ownFindings?: unknown}} */ (/** @type {unknown} */ (globalThis));

/** @param {any} node */
function describe({ ancestry, target, html, any, all, none }) {
  const fixes = [...all, ...none, ...any.slice(0, 1)].map((check) => check.message);
  const others = any.slice(1).length ? ", or another way that the rule allows" : "";
  return {
    ancestry,
    selector: target.flat().join(" >> "),
    html: html.slice(0, MAX_CHARS),
    problem: fixes.join("; ") + others,
  };
}

export const accessibility = {
  /** Gives the frames inside it. Only an inner frame's findings leave the page. @param {object | null} context */
  async check(context) {
    const frames = world.axe.utils.getFrameContexts(context ?? document, OPTIONS);
    const findings = await world.axe.runPartial(context ?? document, OPTIONS);
    if (!context) world.ownFindings = findings;
    return { frames, findings: context && JSON.stringify(findings) };
  },

  /** @param {(string | null)[]} inner Those of the inner frames, in the order of a depth-first walk. */
  async sumUp(inner) {
    const all = [world.ownFindings, ...inner.map((text) => JSON.parse(text ?? "null"))];
    world.ownFindings = undefined;
    const { violations, incomplete, testEngine } = await world.axe.finishRun(all, OPTIONS);
    return {
      version: testEngine.version,
      violations: violations.map((/** @type {any} */ { id, impact, help, nodes }) => ({
        rule: id,
        impact,
        fix: help,
        nodes: nodes.map(describe),
      })),
      toReview: incomplete.map((/** @type {any} */ rule) => rule.id),
    };
  },
};
