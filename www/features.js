// Whether this browser can run the site. `support.js`, which the page must load first, shows what it lacks.

import { missingFeatures } from './phalanx/phalanx.js';

export function supported() {
  const missing = missingFeatures();
  if (!('HTMLDialogElement' in window)) missing.push('the dialog element');
  if (!CSS.supports('container-type: size')) missing.push('CSS container queries');
  dispatchEvent(new CustomEvent('phalanx-features', { detail: missing }));
  return missing.length === 0;
}
