// Tabs under the ids that CDP gives them, which are also the ids of their main frames.

/** Target ids by tab id. Chrome no longer knows them when it says that a tab has closed. @type {Map<number, string>} */
export const knownTargets = new Map();

/** Every tab, as a `Target.TargetInfo`. */
export async function targets() {
  return (await chrome.debugger.getTargets()).flatMap(({ id, type, tabId, url, title }) => {
    if (type !== "page" || tabId === undefined) return [];
    knownTargets.set(tabId, id);
    return [{ targetId: id, type, tabId, url, title }];
  });
}

/** @param {(target: {targetId: string, tabId: number}) => boolean} test */
async function findTarget(test) {
  const found = (await targets()).find(test);
  if (!found) throw new Error("No target with given id found");
  return found;
}

/** @param {string} id */
export const targetById = (id) => findTarget(({ targetId }) => targetId === id);

/** @param {number | undefined} id */
export const targetOfTab = (id) => findTarget(({ tabId }) => tabId === id);

/** @param {string} targetId */
export const tabOf = async (targetId) => chrome.tabs.get((await targetById(targetId)).tabId);
