/** Makes `navigator.webdriver` false, where it is not already. */
export function hideWebdriver() {
  const property = Object.getOwnPropertyDescriptor(Navigator.prototype, "webdriver");
  if (!navigator.webdriver || !property?.get) return;
  // A proxy of the real getter still reads as native code, and still throws on the wrong object.
  const get = new Proxy(property.get, { apply: (getter, self) => getter.call(self) && false });
  Object.defineProperty(Navigator.prototype, "webdriver", { ...property, get });
}
