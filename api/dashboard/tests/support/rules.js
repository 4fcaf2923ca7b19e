/** Rules of accessibility. Each runs in the page, and returns what breaks it. */

/** Texts whose contrast with what lies behind them is under WCAG's 4.5. A disabled control is exempt. */
export function faintTexts() {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminanceOf(layers) {
    for (const colour of layers) {
      paint.fillStyle = colour;
      paint.fillRect(0, 0, 1, 1);
    }
    const linear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...paint.getImageData(0, 0, 1, 1).data].map((level) => linear(level / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = ({ childNodes }) => [...childNodes].some((node) => node instanceof Text && node.data.trim());

  return [...document.body.querySelectorAll("*")]
    .filter((element) => (hasText(element) || element.placeholder) && element.checkVisibility())
    .filter((element) => !element.closest(":disabled, [aria-disabled=true], .button:not([href])"))
    .flatMap((element) => {
      const { color } = getComputedStyle(element, element.placeholder ? "::placeholder" : null);
      const shades = [behind(element), [...behind(element), color]].map((layers) => luminanceOf(layers) + 0.05);
      const contrast = Math.max(...shades) / Math.min(...shades);
      return contrast < 4.5 ? [`${element.textContent || element.placeholder}: ${contrast.toFixed(2)}`] : [];
    });
}

/** What is wrong with the keyboard's place, if anything. */
export function focusFault() {
  const focused = document.activeElement;
  if (focused === document.body || !focused.checkVisibility()) return "nothing has the focus";
  const isMarked = focused.matches("main") || getComputedStyle(focused).outlineStyle !== "none";
  return isMarked ? null : `the focus does not show on ${focused.localName} ${focused.textContent}`;
}
