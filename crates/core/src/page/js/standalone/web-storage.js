// Reads and writes one origin's web storage. IndexedDB is in the form of Playwright's storage-state files.

/** @typedef {{name: string, value: string, is_json?: boolean}[]} Items */
/** @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed */
/** @typedef {Keyed & {name: string, unique: boolean, multiEntry: boolean}} Index */
/** @typedef {{key?: any, keyEncoded?: any, value?: any, valueEncoded?: any}} StoredRecord */
/** @typedef {Keyed & {name: string, autoIncrement: boolean, indexes: Index[], records: StoredRecord[]}} Store */
/** @typedef {{name: string, version: number, stores: Store[]}} Database */

const MAX_DATABASE_CHARS = 16 << 20;
const MAX_IDLE_TURNS = 60;
// With the `u` flag, a whole pair is one character outside this range.
const HALF_A_PAIR = /[\ud800-\udfff]/u;

/** @type {Record<string, any>} */
const VIEWS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
  dv: DataView,
};

/** @param {ArrayBufferLike} buffer */
function toBase64(buffer) {
  let binary = "";
  for (const byte of new Uint8Array(buffer)) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer;

/** Throws on what cannot leave the browser, such as a key that is not extractable.
 * @param {any} value @param {Map<object, number>} seen @returns {Promise<any>} */
async function encode(value, seen) {
  if (value == null || Object.is(value, -0) || (typeof value === "number" && !Number.isFinite(value))) {
    return { v: Object.is(value, -0) ? "-0" : String(value) };
  }
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(value) } };
  if (ArrayBuffer.isView(value)) {
    const k = Object.keys(VIEWS).find((kind) => value instanceof VIEWS[kind]);
    return { ta: { k, b: toBase64(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength)) } };
  }
  if (value instanceof Blob) {
    const { type, name, lastModified } = /** @type {File} */ (value);
    return { blob: { type, name, lastModified, b: toBase64(await value.arrayBuffer()) } };
  }
  if (seen.has(value)) return { ref: seen.get(value) };
  const id = seen.set(value, seen.size + 1).size;
  const each = async (/** @type {Iterable<unknown>} */ items) => {
    const encoded = [];
    for (const item of items) encoded.push(await encode(item, seen));
    return encoded;
  };
  if (Array.isArray(value)) return { a: await each(value), id };
  if (value instanceof Map) return { map: await each(value), id };
  if (value instanceof Set) return { set: await each(value), id };
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    return {
      key: {
        jwk: await crypto.subtle.exportKey("jwk", value),
        algorithm: await encode(value.algorithm, seen),
        usages: value.usages,
      },
    };
  }
  const values = await each(Object.values(value));
  return { o: Object.keys(value).map((k, i) => ({ k, v: values[i] })), id };
}

/** @param {any} form @param {Map<number, object>} seen @returns {Promise<any>} */
async function decode(form, seen) {
  if (form === null || typeof form !== "object") return form;
  if ("v" in form) return form.v === "undefined" ? undefined : form.v === "null" ? null : Number(form.v);
  if ("bi" in form) return BigInt(form.bi);
  if ("d" in form) return new Date(form.d ?? NaN);
  if ("r" in form) return new RegExp(form.r.p, form.r.f);
  if ("ab" in form) return fromBase64(form.ab.b);
  if ("ta" in form) return new VIEWS[form.ta.k](fromBase64(form.ta.b));
  if ("blob" in form) {
    const parts = [fromBase64(form.blob.b)];
    return form.blob.name === undefined ? new Blob(parts, form.blob) : new File(parts, form.blob.name, form.blob);
  }
  if ("key" in form)
    return crypto.subtle.importKey("jwk", form.key.jwk, await decode(form.key.algorithm, seen), true, form.key.usages);
  if ("ref" in form) return seen.get(form.ref);
  /** @type {any} */
  const value = form.a ? [] : form.map ? new Map() : form.set ? new Set() : {};
  seen.set(form.id, value);
  for (const item of form.a ?? []) value.push(await decode(item, seen));
  for (const item of form.map ?? []) value.set(...(await decode(item, seen)));
  for (const item of form.set ?? []) value.add(await decode(item, seen));
  for (const { k, v } of form.o ?? [])
    Object.defineProperty(value, k, { value: await decode(v, seen), enumerable: true, writable: true });
  return value;
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {string | string[] | null} path @returns {Keyed} */
const keyed = (path) => (Array.isArray(path) ? { keyPathArray: path } : { keyPath: path ?? undefined });

/** @param {IDBObjectStore} store @param {Set<string>} skipped @returns {Promise<Store>} */
async function readStore(store, skipped) {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, ...keyed(keyPath), unique, multiEntry };
  });
  const [keys, values] = await Promise.all([outcome(store.getAllKeys()), outcome(store.getAll())]);
  const records = [];
  for (const [i, value] of values.entries()) {
    try {
      const keyEncoded = store.keyPath === null ? await encode(keys[i], new Map()) : undefined;
      records.push({ keyEncoded, valueEncoded: await encode(value, new Map()) });
    } catch {
      skipped.add(`records of the IndexedDB store ${store.name} that the browser does not let out`);
    }
  }
  return { name: store.name, ...keyed(store.keyPath), autoIncrement: store.autoIncrement, indexes, records };
}

/** @param {Set<string>} skipped */
async function readDatabases(skipped) {
  const texts = [];
  let room = MAX_DATABASE_CHARS;
  for (const { name } of await indexedDB.databases()) {
    const db = await outcome(indexedDB.open(String(name)));
    const stores = [];
    try {
      for (const store of db.objectStoreNames)
        stores.push(await readStore(db.transaction(store).objectStore(store), skipped));
    } finally {
      db.close();
    }
    const text = JSON.stringify({ name, version: db.version, stores });
    if (text.length > room) skipped.add(`the IndexedDB database ${name}, which is over the limit of 16 MiB`);
    else room -= texts[texts.push(text) - 1].length;
  }
  return `[${texts}]`;
}

/** @param {Database} saved */
async function writeDatabase({ name, version, stores }) {
  // A transaction ends at the first `await`, so everything is decoded first.
  const plain = async (/** @type {any} */ given, /** @type {any} */ encoded) =>
    encoded === undefined ? given : decode(encoded, new Map());
  const decodeRecord = (/** @type {StoredRecord} */ record) =>
    Promise.all([plain(record.value, record.valueEncoded), plain(record.key, record.keyEncoded)]);
  const contents = await Promise.all(stores.map((store) => Promise.all(store.records.map(decodeRecord))));
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () =>
    stores.forEach(({ name, keyPath, keyPathArray, autoIncrement, indexes }, i) => {
      const store = request.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const [value, key] of contents[i]) store.put(value, key);
    });
  (await outcome(request)).close();
}

/** @param {Storage} storage @returns {Items} */
function readItems(storage) {
  return [...entriesOf(storage)].map(([name, value]) =>
    HALF_A_PAIR.test(name) || HALF_A_PAIR.test(value)
      ? { name: JSON.stringify(name), value: JSON.stringify(value), is_json: true }
      : { name, value },
  );
}

/** `Object.entries` would miss a key such as `getItem`. @param {Storage} storage */
function entriesOf(storage) {
  const names = Array.from({ length: storage.length }, (_, i) => String(storage.key(i)));
  return new Map(names.map((name) => [name, storage.getItem(name) ?? ""]));
}

/** @param {Items} items @returns {Map<string, string>} */
const decodeItems = (items) =>
  new Map(items.map(({ name, value, is_json }) => (is_json ? [JSON.parse(name), JSON.parse(value)] : [name, value])));

/** Touches each key at most once, so whoever sees the wanted items has seen every write.
 * @param {Storage} storage @param {Items} items */
function writeItems(storage, items) {
  const [held, wanted] = [entriesOf(storage), decodeItems(items)];
  for (const name of held.keys()) if (!wanted.has(name)) storage.removeItem(name);
  const changed = [...wanted].filter(([name, value]) => held.get(name) !== value);
  // What shrinks goes first, so that the quota is never passed on the way.
  const growth = (/** @type {[string, string]} */ [name, value]) => value.length - (held.get(name)?.length ?? 0);
  for (const [name, value] of changed.sort((a, b) => growth(a) - growth(b))) storage.setItem(name, value);
}

/** Waits until localStorage holds the items, or has stopped changing, as when the page writes its own.
 * @param {Items} items */
async function awaitLocal(items) {
  const wanted = [...decodeItems(items)];
  for (let last = Infinity, idleTurns = 0; idleTurns < MAX_IDLE_TURNS; idleTurns++) {
    const wrong = wanted.filter(([name, value]) => localStorage.getItem(name) !== value).length;
    const distance = wrong + Math.abs(localStorage.length - wanted.length);
    if (!distance) return;
    if (distance !== last) [last, idleTurns] = [distance, 0];
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

/** @type {Record<string, (data: any) => unknown>} */
const operations = {
  async read() {
    const skipped = new Set();
    return { local: readItems(localStorage), databases: await readDatabases(skipped), skipped: [...skipped] };
  },
  /** The origin's databases have been deleted. @param {{local: Items, databases: string}} saved */
  async write({ local, databases }) {
    writeItems(localStorage, local);
    for (const database of JSON.parse(databases || "[]")) await writeDatabase(database);
  },
  awaitLocal,
  readTab: () => ({ session: readItems(sessionStorage), scroll: [scrollX, scrollY] }),
  /** @param {Items} items */
  writeSession: (items) => writeItems(sessionStorage, items),
  /** A page may still be growing. @param {[number, number]} to */
  async scroll([left, top]) {
    for (let tries = 0; tries < 40 && Math.hypot(scrollX - left, scrollY - top) > 1; tries++) {
      if (tries) await new Promise((resolve) => setTimeout(resolve, 50));
      scrollTo({ left, top, behavior: "instant" });
    }
  },
};

/** @param {string} wanted The frame may have moved on to another origin. @param {string} operation @param {unknown} data */
export async function inOrigin(wanted, operation, data) {
  if (origin !== wanted || window !== top) throw new Error(`the page is not on ${wanted}`);
  return (await operations[operation](data)) ?? null;
}
