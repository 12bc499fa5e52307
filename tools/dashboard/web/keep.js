// SPDX-License-Identifier: BSD-2-Clause
// Carries what the user was doing over a refresh: focus, typing and sideways scrolling.

const FOCUSABLE = 'a[href], button, input, select, summary, h2, [tabindex]';

/** @param {Element} element */
function cardTitle(element) {
  const card = element.closest('section');
  const heading = card && card.querySelector('h2');
  // A figure in a title may change with the refresh.
  return heading ? String(heading.textContent).replace(/\d/g, '') : '';
}

/**
 * Says what an element is, wherever a refresh moves it.
 * @param {Element} element
 */
function identity(element) {
  const row = element.closest('[data-key]');
  return element.id || [cardTitle(element), row && row.getAttribute('data-key'), element.tagName,
    element.matches('h2, .scroll') || element.getAttribute('href') || element.textContent].join();
}

/** @param {Element} root @param {string} selector @param {string} wanted an identity */
const allLike = (root, selector, wanted) => /** @type {HTMLInputElement[]} */ (
  [...root.querySelectorAll(selector)].filter(element => identity(element) === wanted));

/** @param {Element} root @returns {() => void} */
function keepFocus(root) {
  const old = /** @type {HTMLInputElement} */ (document.activeElement);
  if (old === root || !root.contains(old)) return () => {};
  const wanted = identity(old), title = cardTitle(old);
  const nth = allLike(root, FOCUSABLE, wanted).indexOf(old);
  return () => {
    const like = allLike(root, FOCUSABLE, wanted);
    // If its row has gone, the heading is safer than a row about another cable.
    const again = like[nth] || like[0] ||
      [...root.querySelectorAll('h2')].find(heading => cardTitle(heading) === title) || root;
    again.focus({ preventScroll: true });
    if (again.tagName === 'INPUT' && old.tagName === 'INPUT')
      again.setSelectionRange(old.selectionStart, old.selectionEnd);
  };
}

/**
 * Notes how things stand, and returns the function that restores it once `root` is filled again.
 * @param {Element} root
 */
export function keepPlace(root) {
  const scrolled = [...root.querySelectorAll('.scroll')].filter(box => box.scrollLeft)
    .map(box => ({ wanted: identity(box), left: box.scrollLeft }));
  const typed = [...root.querySelectorAll('input')]
    .filter(input => input.value !== input.defaultValue);
  const restoreFocus = keepFocus(root);
  return () => {
    for (const { wanted, left } of scrolled)
      allLike(root, '.scroll', wanted).forEach(box => { box.scrollLeft = left; });
    for (const old of typed)
      for (const input of allLike(root, 'input', old.id)) {
        input.value = old.value;
        input.dispatchEvent(new Event('input'));
      }
    restoreFocus();
  };
}
