/**
 * Output as the lines that a terminal would leave. The text passes through one that nobody sees, and each row is
 * copied as it scrolls off the top, where nothing can change it any more. Only those lines count towards the limits, so
 * a bar that is drawn a million times is one line.
 */

import { createEmulator } from "./emulator.js";

/** @import {IBufferCell, IBufferLine, IFunctionIdentifier} from "./vendor/xterm.js" */

/** @typedef {{text: string, marks: string, ink: string, paper: string}} Run Characters that look alike. */
/** @typedef {{runs: Run[], weight: number, leftOut: number}} Line */

/** A program can go back so many rows, and to the start of a line that is so long. */
const SCREEN = { rows: 100, cols: 1000 };
const LINES_MAX = 5000;
/** Weight is what a line costs the page: 1 for a character, and more for each change of looks. */
const RUN_WEIGHT = 50;
const LINE_WEIGHT_MAX = 100000;
const WEIGHT_MAX = 2000000;
/** It ends any sequence, so that a stray escape cannot swallow more than its own line. */
const CANCEL = "\x18";

/**
 * A log has no screen. To go to a place on one, scroll it or change its modes would only destroy earlier lines.
 * @type {IFunctionIdentifier[]}
 */
const SCREEN_SEQUENCES = [
  ...[..."HfdrhlLMST"].map((final) => ({ final })),
  ...[..."hlJ"].map((final) => ({ prefix: "?", final })),
];

function createScreen() {
  const screen = createEmulator({ ...SCREEN, scrollback: 1, convertEol: true });
  for (const sequence of SCREEN_SEQUENCES) screen.parser.registerCsiHandler(sequence, () => true);
  // Of the ways to erase the display, 0 takes only what is below the cursor.
  screen.parser.registerCsiHandler({ final: "J" }, ([way]) => Boolean(way));
  screen.parser.registerEscHandler({ final: "c" }, () => true);
  screen.parser.registerEscHandler({ intermediates: "#", final: "8" }, () => true);
  return screen;
}

/**
 * For CSS. The palette has 16 named colours, a cube of 6 by 6 by 6, and 24 greys.
 * @param {number} value -1 for the default
 * @param {boolean} isRgb
 */
function colour(value, isRgb) {
  if (isRgb) return `#${value.toString(16).padStart(6, "0")}`;
  if (value < 16) return value < 0 ? "" : `var(--ansi-${value})`;
  const level = (/** @type {number} */ stride) => [0, 95, 135, 175, 215, 255][Math.floor((value - 16) / stride) % 6];
  return `rgb(${[36, 6, 1].map((stride) => (value < 232 ? level(stride) : 8 + 10 * (value - 232))).join(" ")})`;
}

/** @param {IBufferCell} cell */
function looksOf(cell) {
  if (cell.isAttributeDefault()) return { marks: "", ink: "", paper: "" };
  const marks = [
    cell.isBold() && "bold",
    cell.isDim() && "dim",
    cell.isItalic() && "italic",
    cell.isUnderline() && "underlined",
    cell.isStrikethrough() && "struck",
    cell.isInverse() && "inverse",
  ];
  return {
    marks: marks.filter(Boolean).join(" "),
    ink: colour(cell.getFgColor(), cell.isFgRGB()),
    paper: colour(cell.getBgColor(), cell.isBgRGB()),
  };
}

/**
 * @param {Line} line
 * @param {string} text
 * @param {Omit<Run, "text">} looks
 */
function extend(line, text, { marks, ink, paper }) {
  const last = line.runs.at(-1);
  const goesOn = last?.marks === marks && last.ink === ink && last.paper === paper;
  if (goesOn) last.text += text;
  else line.runs.push({ text, marks, ink, paper });
  line.weight += text.length + (goesOn ? 0 : RUN_WEIGHT);
}

export class Transcript {
  #screen = createScreen();
  #cell = this.#screen.buffer.active.getNullCell();
  /** @type {Line[]} What has left the screen. The last may go on in its first row. */
  #past = [];
  /** Of all but that last. */
  #weight = 0;
  /** How many lines have made way for later ones. */
  dropped = 0;

  constructor() {
    this.#screen.onScroll(() => this.#keep());
  }

  /**
   * @param {string} text
   * @returns {Promise<void>}
   */
  write(text) {
    return new Promise((resolve) => this.#screen.write(text.replaceAll("\n", `${CANCEL}\n`), resolve));
  }

  /** Every line that is kept. The first `settled` of them will not change, and the last has no newline yet. */
  read() {
    const buffer = this.#screen.buffer.active;
    const rows = Array.from({ length: SCREEN.rows }, (_, row) => buffer.getLine(buffer.baseY + row));
    const used =
      Math.max(
        rows.findLastIndex((row) => row?.translateToString(true)),
        buffer.cursorY,
      ) + 1;
    const [settled, open] = [this.#past.slice(0, -1), structuredClone(this.#past.slice(-1))];
    for (const row of rows.slice(0, used)) this.#copy(row, open);
    return { lines: [...settled, ...open], settled: settled.length };
  }

  #keep() {
    const [past, count] = [this.#past, this.#past.length];
    this.#copy(this.#screen.buffer.active.getLine(0), past);
    if (count > 0 && past.length > count) this.#weight += past[count - 1].weight;
    for (; past.length > LINES_MAX || this.#weight > WEIGHT_MAX; this.dropped++)
      this.#weight -= past.shift()?.weight ?? 0;
  }

  /**
   * Adds the row as a line, or to the last line if it is the rest of that.
   * @param {IBufferLine | undefined} row
   * @param {Line[]} lines
   */
  #copy(row, lines) {
    if (!row) return;
    if (!row.isWrapped || !lines.length) lines.push({ runs: [], weight: 0, leftOut: 0 });
    const line = lines[lines.length - 1];
    let unread = row.translateToString(true).length;
    for (let column = 0; unread > 0 && line.weight < LINE_WEIGHT_MAX; column += this.#cell.getWidth() || 1) {
      row.getCell(column, this.#cell);
      const text = this.#cell.getChars().slice(0, LINE_WEIGHT_MAX) || " ";
      extend(line, text, looksOf(this.#cell));
      unread -= text.length;
    }
    line.leftOut += Math.max(unread, 0);
  }
}
