// Reads what Chrome has kept of the document's loading and responsiveness, so nothing has to be watched beforehand.

/** Chrome keeps no faster interaction. */
const SLOWEST_UNKEPT_MS = 104;
const SHOWN = 3;
const HEAVY_BYTES = 200_000;

const world = /** @type {{auditedElements?: (Node | null)[]}} */ (globalThis);

/** @param {string} type @returns {any[]} */
function kept(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** @template T @param {T[]} items @param {(item: T) => number} size */
const largest = (items, size) => items.toSorted((one, other) => size(other) - size(one)).slice(0, SHOWN);

/** The host exchanges `node` for the element's ref. @param {Node | null | undefined} node */
function named(node) {
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element) return {};
  const qualifier = element.id ? `#${element.id}` : [...element.classList].slice(0, 1).map((name) => `.${name}`);
  return { node: (world.auditedElements ??= []).push(element) - 1, tag: element.localName + qualifier };
}

/** Lengths between marks that never go back, so that they add up. @param {number} start @param {Record<string, number>} ends */
function phases(start, ends) {
  let reached = Math.round(start);
  const last = Math.round(Object.values(ends).at(-1) ?? 0);
  return Object.fromEntries(
    Object.entries(ends).map(([name, end]) => {
      const from = reached;
      reached = Math.max(from, Math.min(last, Math.round(end)));
      return [name, reached - from];
    }),
  );
}

/** @param {any} navigation @param {any[]} resources */
function largestPaint(navigation, resources) {
  const entry = kept("largest-contentful-paint").at(-1);
  if (!entry) return null;
  const resource = resources.find(({ name }) => name === entry.url);
  const start = navigation?.activationStart ?? 0;
  const ends = {
    first_byte: navigation?.responseStart ?? 0,
    load_delay: resource ? resource.requestStart || resource.startTime : 0,
    load: resource?.responseEnd ?? 0,
    render_delay: entry.startTime,
  };
  return {
    ms: Math.max(0, Math.round(entry.startTime - start)),
    ...named(entry.element),
    url: entry.url || undefined,
    phases: phases(start, ends),
  };
}

/** The score is that of the worst burst: shifts under 1 s apart, within 5 s. */
function layoutShift() {
  /** @type {any[][]} */
  const bursts = [];
  for (const shift of kept("layout-shift").filter(({ hadRecentInput }) => !hadRecentInput)) {
    const burst = bursts.at(-1);
    if (burst && shift.startTime - burst.at(-1).startTime < 1000 && shift.startTime - burst[0].startTime < 5000)
      burst.push(shift);
    else bursts.push([shift]);
  }
  const score = (/** @type {any[]} */ burst) => burst.reduce((sum, { value }) => sum + value, 0);
  const rounded = (/** @type {number} */ value) => Number(value.toPrecision(3));
  const [worst = []] = largest(bursts, score);
  const area = (/** @type {any} */ { previousRect }) => previousRect.width * previousRect.height;
  const moved = (/** @type {any} */ { node, previousRect: was, currentRect: now }) => {
    const by = [
      ["right", "left", now.x - was.x],
      ["down", "up", now.y - was.y],
      // Chrome names only the outermost of what moved, so growth is the sign of something new inside it.
      ["taller", "shorter", now.height - was.height],
    ];
    const ways = by
      .filter(([, , px]) => Math.round(+px))
      .map(([on, back, px]) => `${Math.abs(Math.round(+px))} px ${+px > 0 ? on : back}`);
    // A rectangle is empty where the element was out of view.
    return {
      ...named(node),
      by: now.height && was.height ? ways.join(", ") : now.height ? "into view" : "out of view",
    };
  };
  const shifts = largest(worst, ({ value }) => value).map(({ value, startTime, sources }) => ({
    score: rounded(value),
    at_ms: Math.round(startTime),
    moved: largest(sources, area).slice(0, 2).map(moved),
  }));
  return { score: rounded(score(worst)), shifts: shifts.length ? shifts : undefined };
}

/** The host exchanges `script` for its file and line. @param {any[]} frames */
function slowestScript(frames) {
  const [slowest] = largest(
    frames.flatMap(({ scripts }) => scripts).filter(({ sourceURL }) => sourceURL),
    ({ duration }) => duration,
  );
  return slowest
    ? {
        script: { url: slowest.sourceURL, offset: Math.max(0, slowest.sourceCharPosition) },
        invoker: slowest.invokerType,
      }
    : {};
}

/** @param {any[]} frames @param {any} entry */
const during = (frames, entry) =>
  frames.filter(
    ({ startTime, duration }) => startTime < entry.startTime + entry.duration && startTime + duration > entry.startTime,
  );

/** One in 50 of the slowest is left out, as the metric's definition says. @param {any[]} frames */
function slowestInteraction(frames) {
  const events = [...kept("event"), ...kept("first-input")].filter(({ interactionId }) => interactionId);
  const interactions = [...Map.groupBy(events, ({ interactionId }) => interactionId).values()];
  const count = /** @type {any} */ (performance).interactionCount ?? interactions.length;
  if (!count) return null;
  const length = (/** @type {any[]} */ group) => Math.max(...group.map(({ duration }) => duration));
  const group = interactions.toSorted((one, other) => length(other) - length(one))[Math.floor(count / 50)];
  if (!group || (count > 1 && length(group) < SLOWEST_UNKEPT_MS))
    return { under_ms: SLOWEST_UNKEPT_MS, interactions: count };
  const slowest = group.find(({ duration }) => duration === length(group));
  const busiest = largest(group, ({ processingStart, processingEnd }) => processingEnd - processingStart)[0];
  const ends = {
    input_delay: busiest.processingStart,
    processing: busiest.processingEnd,
    presentation: Math.round(slowest.startTime) + slowest.duration,
  };
  return {
    ms: slowest.duration,
    event: busiest.name,
    ...named(group.find(({ target }) => target)?.target),
    ...slowestScript(during(frames, slowest)),
    phases: phases(slowest.startTime, ends),
    interactions: count,
  };
}

export function measurePerformance() {
  world.auditedElements = [];
  const [navigation] = performance.getEntriesByType("navigation");
  const resources = /** @type {any[]} */ (performance.getEntriesByType("resource")).filter(
    ({ name }) => !/\.map(\?|$)/.test(name),
  );
  const [frames, tasks] = [kept("long-animation-frame"), kept("longtask")];
  const describe = (/** @type {any} */ { name, duration, encodedBodySize }) => ({
    url: name,
    ms: Math.round(duration),
    kb: encodedBodySize ? Math.ceil(encodedBodySize / 1000) : undefined,
  });
  const some = (/** @type {unknown[]} */ items) => (items.length ? items : undefined);
  const longest = largest(tasks, ({ duration }) => duration).map((task) => ({
    ms: Math.round(task.duration),
    at_ms: Math.round(task.startTime),
    ...slowestScript(during(frames, task)),
  }));
  return {
    lcp: largestPaint(navigation, resources),
    cls: layoutShift(),
    inp: slowestInteraction(frames),
    long_tasks: { count: tasks.length, longest: some(longest) },
    blocking: some(
      largest(
        resources.filter((each) => each.renderBlockingStatus === "blocking"),
        ({ duration }) => duration,
      ).map(describe),
    ),
    heavy: some(
      largest(
        resources.filter((each) => each.encodedBodySize > HEAVY_BYTES),
        (each) => each.encodedBodySize,
      ).map(describe),
    ),
  };
}
