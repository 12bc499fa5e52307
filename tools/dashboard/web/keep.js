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
  const old = document.activeElement;
  if (!old || old === root || !root.contains(old)) return () => {};
  const wanted = identity(old), title = cardTitle(old);
  const nth = allLike(root, FOCUSABLE, wanted).findIndex(element => element === old);
  return () => {
    const like = allLike(root, FOCUSABLE, wanted);
    // If its row has gone, the heading is safer than a row about another cable.
    const again = like[nth] || like[0] ||
      [...root.querySelectorAll('h2')].find(heading => cardTitle(heading) === title) || root;
    again.focus({ preventScroll: true });
  };
}

/**
 * Fills `parent` with `children`, but keeps `kept` and what holds it in place of their twins.
 * @param {Element} parent @param {Node[]} children @param {Element} kept @param {Element} twin
 */
function replaceAround(parent, children, kept, twin) {
  const holder = [...parent.children].filter(child => child.contains(kept))[0];
  const at = children.findIndex(child => child.contains(twin));
  [...parent.childNodes].filter(child => child !== holder).forEach(child => child.remove());
  holder.before(...children.slice(0, at));
  holder.after(...children.slice(at + 1));
  if (holder === kept || children[at] === twin) return;
  replaceAround(holder, [...children[at].childNodes], kept, twin);
}

/**
 * A field that is being typed in stays in the page, or a phone would close its keyboard.
 * @param {Element} root @param {Element[]} parts
 */
function replace(root, parts) {
  const inputs = parts.flatMap(part => [...part.querySelectorAll('input')]);
  const field = root.querySelector('input:focus');
  const twin = inputs.find(input => field && field.id === input.id);
  for (const input of inputs)
    for (const old of allLike(root, 'input', input.id)) {
      const isTyped = old.value !== old.defaultValue;
      old.defaultValue = input.defaultValue;
      if (isTyped) input.value = old.value;
      else old.value = input.value;
    }
  if (field && twin)
    replaceAround(root, parts, field.closest('form') || field, twin.closest('form') || twin);
  else
    root.replaceChildren(...parts);
  // What depends on a field may have to catch up with it.
  for (const input of root.querySelectorAll('input'))
    if (input.value !== input.defaultValue) input.dispatchEvent(new Event('input'));
}

/**
 * Puts a page's new parts in place of its old ones.
 * @param {Element} root @param {Element[]} parts
 */
export function refill(root, parts) {
  const scrolled = [...root.querySelectorAll('.scroll')].filter(box => box.scrollLeft)
    .map(box => ({ wanted: identity(box), left: box.scrollLeft }));
  const restoreFocus = keepFocus(root);
  replace(root, parts);
  for (const { wanted, left } of scrolled)
    allLike(root, '.scroll', wanted).forEach(box => { box.scrollLeft = left; });
  restoreFocus();
}
