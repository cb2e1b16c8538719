// A window on one try's log. It opens at the end or at the start, and never holds much more than it shows.
import { dagpod, get, taskPath } from "../lib/http.js";
import { ONCE, SECOND } from "../lib/live.js";

const STEP = 128 * 1024;
const MOST_HELD = 8 * STEP;
const DOWNLOAD_STEP = 8 * 1024 * 1024;
const NEWLINE = 10;

const decoder = new TextDecoder();
const piece = (start, bytes) => ({ start, end: start + bytes.length, text: decoder.decode(bytes) });
const isContinuation = (byte) => byte >> 6 === 0b10;

/** Where the first whole line starts or, in one endless line, the first whole character. */
const firstCut = (bytes) =>
  bytes.subarray(0, -1).indexOf(NEWLINE) + 1 ||
  Math.max(
    0,
    bytes.findIndex((byte) => !isContinuation(byte)),
  );

export class LogReader {
  pieces = []; // Whole lines, with no gap between one piece and the next.
  rest = ""; // The line that is still being written.
  size = null;
  complete = false;

  constructor(subject, number, fromStart) {
    Object.assign(this, { subject, number, following: !fromStart, start: 0, end: 0 });
  }

  async #read(offset, limit, signal) {
    const query = { map_index: this.subject.map_index, try_number: this.number, offset, limit };
    const response = await get(dagpod([...taskPath(this.subject), "log"], query), signal);
    const header = (name) => JSON.parse(response.headers.get(`X-Log-${name}`));
    const [start, end, size, complete] = ["Start", "End", "Size", "Complete"].map(header);
    return { start, end, size, complete, bytes: await response.bytes() };
  }

  get behind() {
    return this.size - this.end > STEP || (this.complete && this.size > this.end);
  }

  /** Read what is new, and return how long to wait. `pinned` says that the user is at the bottom. */
  async follow(signal, pinned) {
    if (this.size === null || (this.following && pinned) || !this.behind) await this.later(signal, pinned);
    if (this.following && pinned) {
      while (this.end - this.start > MOST_HELD) this.start = this.pieces.shift().end;
      if (this.behind) return 0;
    }
    return this.complete && !this.behind ? ONCE : SECOND;
  }

  async later(signal, mayJump = false) {
    const from = this.end;
    const jump = this.following && (this.size === null || (mayJump && this.size - from > MOST_HELD));
    const { start, end, size, complete, bytes } = await this.#read(jump ? -STEP : from, STEP, signal);
    if (from !== this.end) return; // Another read came first.
    const first = jump && start ? firstCut(bytes) : 0;
    if (jump) Object.assign(this, { pieces: [], start: start + first });
    let last = complete && end === size ? bytes.length : Math.max(first, bytes.lastIndexOf(NEWLINE) + 1);
    if (last === first && bytes.length === STEP)
      last = Math.max(
        first + 1,
        bytes.findLastIndex((byte) => !isContinuation(byte)),
      );
    if (last > first) this.pieces.push(piece(start + first, bytes.subarray(first, last)));
    const rest = end === size ? new TextDecoder().decode(bytes.subarray(last), { stream: true }) : "";
    Object.assign(this, { size, complete, rest, end: end - (bytes.length - last) }); // A log can have holes.
  }

  async earlier() {
    const until = this.start;
    const from = Math.max(0, until - STEP);
    const { bytes } = await this.#read(from, until - from);
    if (until !== this.start) return;
    const first = from && firstCut(bytes);
    this.pieces.unshift(piece(from + first, bytes.subarray(first)));
    this.start = from + first;
  }

  async whole() {
    const parts = [];
    for (let offset = 0; offset < this.size; offset += DOWNLOAD_STEP)
      parts.push((await this.#read(offset, DOWNLOAD_STEP)).bytes);
    return new Blob(parts, { type: "application/octet-stream" });
  }
}
