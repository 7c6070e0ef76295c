// Names and colours for what the game knows only by number. They are the same in every browser.

const words = (/** @type {string} */ text) => text.split(' ');
const HEADS = words('Al Bel Cal Dor Es Fal Gal Hal Is Jor Kar Lor Mar Nor Os Pel Quar Ros Sar Tal Ul Val Wes Yar Zan Ar Bur Cor Del Mon Tor Ver');
const MIDDLES = words('an ed ov ar en av or eth and im ul esk on ald er am');
const ENDS = words('ia y ica heim or ium esse ay');
const PLACE_ENDS = words('ford wick holm stead mouth burg dale field haven by moor ton gate mere bridge');

/** A number from 0 up to 1 that depends only on two integers. @param {number} a @param {number} b */
export function scatter(a, b) {
  let bits = Math.imul(a + 1, 0x9e3779b1) ^ Math.imul(b + 1, 0x85ebca77);
  for (const factor of [0x2c1b3c6d, 0x297a2d39]) bits = Math.imul(bits ^ (bits >>> 15), factor);
  return (bits >>> 0) / 2 ** 32;
}

/** No two of the 4,096 countries that a world can have share one. @param {number} country */
export function countryName(country) {
  const [low, middle, high] = [country & 31, (country >> 5) & 15, country >> 9];
  return HEADS[(low * 13) & 31] + MIDDLES[(middle * 3 + low * 5) & 15] + ENDS[(high + low * 3 + middle + (low >> 3)) & 7];
}

/** @param {number} location */
export function placeName(location) {
  const [head, middle, end] = [HEADS, MIDDLES, PLACE_ENDS].map((list, part) => list[Math.floor(scatter(location, part) * list.length)]);
  return head + (scatter(location, 3) < 0.5 ? middle : '') + end;
}

/** @param {number} country @param {number} [lighter] Per cent. */
export function countryColour(country, lighter = 0) {
  const [hue, saturation, lightness] = [(country * 137.508 + 25) % 360, 22 + 14 * scatter(country, 7), 43 + 13 * scatter(country, 8)];
  return `hsl(${hue.toFixed()} ${saturation.toFixed()}% ${(lightness + lighter).toFixed()}%)`;
}
