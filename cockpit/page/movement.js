// Remembers where buttons and links have just been. Rows come and go at an agent's will, so a click that was
// aimed at one can land on another.

/** A person needs about this long to notice a change and hold a click back. */
const REACTION_MS = 700;

/** @type {Map<Element, DOMRect>} */
let places = new Map();
/** @type {{ button: Element, place: DOMRect, time: number }[]} */
let vacated = [];

/**
 * The place is on the page and not on the screen, so that scrolling moves nothing.
 * @param {Element} button
 */
function placeOf(button) {
  const { x, y, width, height } = button.getBoundingClientRect();
  return new DOMRect(Math.round(x + scrollX), Math.round(y + scrollY), width, height);
}

/** @param {HTMLElement} view */
export function watchMovement(view) {
  const measure = () => new Map([...view.querySelectorAll('button, a')].map((one) => [one, placeOf(one)]));
  new MutationObserver(() => {
    const time = performance.now();
    const before = places;
    places = measure();
    vacated = vacated.filter((entry) => entry.time > time - REACTION_MS);
    for (const [button, place] of before) {
      const now = places.get(button);
      if (now?.x !== place.x || now.y !== place.y) vacated.push({ button, place, time });
    }
  }).observe(view, { subtree: true, childList: true, attributeFilter: ['hidden'] });
  addEventListener('resize', () => (places = measure()));
}

/**
 * Whether another button or a link was under the pointer a moment ago.
 * @param {MouseEvent} click
 */
export function missedItsButton({ currentTarget, detail, pageX, pageY }) {
  // A press by keyboard has no count of clicks, and goes to the focus, which moves with its button.
  if (detail === 0) return false;
  return vacated.some(
    ({ button, place, time }) =>
      button !== currentTarget &&
      time > performance.now() - REACTION_MS &&
      pageX >= place.left &&
      pageX <= place.right &&
      pageY >= place.top &&
      pageY <= place.bottom,
  );
}
