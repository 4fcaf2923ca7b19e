/** The keyboard's place, which a browser drops to the top of the page when its element is moved, removed or disabled. */

const FOCUSABLE = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary, [tabindex='0']";

/**
 * @param {Element} area
 * @returns {HTMLElement[]}
 */
function stopsIn(area) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (area.querySelectorAll(FOCUSABLE))];
}

/** @param {Element} element */
function ancestorsOf(element) {
  const ancestors = [];
  for (let above = element.parentElement; above; above = above.parentElement) ancestors.push(above);
  return ancestors;
}

/**
 * Makes a change within `area`. If that takes the focus away, it goes back to its element, or else to whatever is now
 * in that one's place among its nearest neighbours.
 * @param {Element} area
 * @param {() => void} change
 */
export function keepingFocus(area, change) {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement || focused instanceof SVGElement) || !area.contains(focused)) return change();
  const ancestors = ancestorsOf(focused);
  const earlier = stopsIn(document.body).filter(
    (stop) => stop.compareDocumentPosition(focused) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  change();
  if (focused.checkVisibility() && focused.matches(`${FOCUSABLE}, [tabindex]`))
    return focused.focus({ preventScroll: true });
  for (const ancestor of ancestors.filter(({ isConnected }) => isConnected)) {
    const stops = stopsIn(ancestor).filter((stop) => stop.checkVisibility());
    const heir = stops.find((stop) => !earlier.includes(stop)) ?? stops.at(-1);
    if (heir || ancestor.matches("main")) return (heir ?? ancestor).focus({ preventScroll: true });
  }
}
