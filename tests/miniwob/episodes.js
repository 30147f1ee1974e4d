// The harness's side of a task: it seeds the page, starts the episode, and hears the reward.
import { serve } from "../sdk/support.js";

/** Runs in the page. It does what MiniWoB's own environment does through WebDriver. */
function referee() {
  /* global core */
  const episode = new URLSearchParams(location.search);
  const { endEpisode } = core;
  core.endEpisode = (...args) => {
    const counts = core.EP_TIMER !== null;
    endEpisode(...args);
    const outcome = { id: episode.get("id"), reward: window.WOB_RAW_REWARD_GLOBAL, reason: args[2] ?? "" };
    if (counts) navigator.sendBeacon(`/reward?${new URLSearchParams(outcome)}`);
  };
  addEventListener("load", () => {
    Math.seedrandom(Number(episode.get("seed")));
    core.startEpisodeReal();
    // The score board and the map of clicks are not part of the task.
    for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
  });
}

/** Serves the tasks. Returns a function that makes an episode: its address, and a promise of how it ends.
 * @param {string} folder The package's `html`. */
export async function serveEpisodes(folder) {
  const endings = new Map();
  const site = await serve(folder, ({ pathname, searchParams }, body) => {
    if (pathname === "/reward") endings.get(searchParams.get("id"))?.(Object.fromEntries(searchParams));
    if (!body) return /^\/(reward|favicon)/.test(pathname) ? " " : null;
    return searchParams.has("seed") ? `${body}<script>(${referee})()</script>` : body;
  });
  let count = 0;
  return (task, seed) => {
    const id = String(++count);
    const ended = new Promise((resolve) =>
      endings.set(id, ({ reward, reason }) => resolve({ reward: +reward, reason })),
    );
    return { url: `${site}/miniwob/${task}.html?seed=${seed}&id=${id}`, ended };
  };
}
