// Tells a visitor what their browser lacks. A classic script in old syntax, so that any browser can run it.

(function () {
  /** Puts the message in place of the page. @param {string[]} features @returns {void} */
  function showMissing(features) {
    if (!document.body) return void document.addEventListener('DOMContentLoaded', showMissing.bind(null, features));
    /** @param {Element} parent @param {string} tag @param {string} text */
    function add(parent, tag, text) {
      var element = parent.appendChild(document.createElement(tag));
      element.textContent = text;
      return element;
    }
    if (document.getElementById('unsupported')) return;
    var card = add(document.body, 'section', '');
    card.id = 'unsupported';
    card.className = 'card';
    card.setAttribute('role', 'alert');
    add(card, 'h1', 'This browser cannot run Phalanx');
    add(card, 'p', 'It lacks, or has switched off:');
    var list = add(card, 'ul', '');
    for (var index = 0; index < features.length; index++) add(list, 'li', features[index]);
    add(card, 'p', 'Open this address in a current Chrome, Edge, Firefox or Safari.');
    document.body.className = 'unsupported';
  }

  if (!('noModule' in document.createElement('script'))) showMissing(['JavaScript modules']);

  // A browser that has modules, but not all of their syntax, fails before the first line of any.
  var started = false;
  addEventListener('error', function (event) {
    if (!started && event.error instanceof SyntaxError) showMissing(['JavaScript of 2022 or later']);
  });

  // From features.js, with the list of what the engine misses.
  addEventListener('phalanx-features', function (event) {
    var missing = /** @type {CustomEvent} */ (event).detail;
    started = true;
    if (missing.length) showMissing(missing);
  });
})();
