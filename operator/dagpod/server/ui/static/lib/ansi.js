// Terminal colours in a log become class names. Every other escape sequence is dropped.

const ESCAPE = /\x1b(?:\[([\d;?]*)([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;
const COLOURS = [null, "red", "green", "yellow", "blue", "magenta", "cyan"];

/** One line as `[{text, colour, bold}, ...]`. */
export function spans(line) {
  const found = [];
  let style = {};
  let from = 0;
  for (const match of line.matchAll(ESCAPE)) {
    found.push({ ...style, text: line.slice(from, match.index) });
    from = match.index + match[0].length;
    if (match[2] !== "m") continue;
    // The numbers after 38 and 48 name one of 256 or more colours, which are left plain.
    for (const code of match[1]
      .replace(/\b[34]8;(5;\d+|2;\d+;\d+;\d+)/g, "39")
      .split(";")
      .map(Number)) {
      if (code === 0) style = {};
      else if (code === 1 || code === 22) style = { ...style, bold: code === 1 };
      else if (/^[39]\d$/.test(code)) style = { ...style, colour: COLOURS[code % 10] };
    }
  }
  return [...found, { ...style, text: line.slice(from) }];
}
