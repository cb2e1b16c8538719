// A try's log, live. It stays at the bottom until the user scrolls up.
import { ArrowDownToLine, ArrowUpToLine, Download } from "../vendor/icons.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { instanceName } from "../dialogs/preview.js";
import { spans } from "../lib/ansi.js";
import { saveFile } from "../lib/files.js";
import { bytes } from "../lib/format.js";
import { poll, SECOND } from "../lib/live.js";
import { Button } from "../parts/controls.js";
import { Empty, Pending } from "../parts/display.js";
import { attempt } from "../parts/toast.js";
import { LogReader } from "./log-reader.js";

const ERROR = /^.{0,80}\b(ERROR|CRITICAL|FATAL)\b|^Traceback \(|^[\w.]+(Error|Exception)(:|$)/;
const WARNING = /^.{0,80}\bWARN(ING)?\b/;

const coloured = (line) =>
  spans(line).map(({ text, colour, bold }) => html`<span class="${colour ?? ""} ${bold ? "bold" : ""}">${text}</span>`);

/** Plain lines that follow each other share one element, which keeps a long log quick to draw. */
function draw(text) {
  const blocks = [];
  for (const written of text.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const line = written.replace(/\r+$/, "").split("\r").at(-1); // A progress bar writes over itself.
    const level = ERROR.test(line) ? "error" : WARNING.test(line) ? "warning" : "";
    const parts =
      blocks.at(-1)?.level === level ? blocks.at(-1).parts : blocks[blocks.push({ level, parts: [""] }) - 1].parts;
    if (line.includes("\x1b")) parts.push(coloured(line), "\n");
    else parts[parts.length - 1] += `${line}\n`;
  }
  return blocks.map(({ level, parts }) => html`<div class="line ${level}">${parts}</div>`);
}

const Piece = ({ text }) => useMemo(() => html`<div>${draw(text)}</div>`, [text]);

function Window({ subject, number, picker }) {
  const [place, setPlace] = useState({ fromStart: false });
  const reader = useMemo(() => new LogReader(subject, number, place.fromStart), [place]);
  const [{ error }, redraw] = useState({});
  const ref = useRef(null);
  const pinned = useRef(true);
  useEffect(() => {
    pinned.current = reader.following;
    return poll(async (signal) => {
      try {
        const wait = await reader.follow(signal, pinned.current);
        redraw({});
        return wait;
      } catch (error) {
        if (!signal.aborted) redraw({ error });
        return 3 * SECOND;
      }
    });
  }, [reader]);
  useLayoutEffect(() => {
    if (pinned.current && reader.following) ref.current.scrollTop = ref.current.scrollHeight;
  });
  const onScroll = ({ currentTarget: box }) =>
    (pinned.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8);
  const more = (reading) => attempt(reading.then(() => redraw({})));
  const download = async () =>
    saveFile(`${subject.dag_id} ${subject.run_id} ${instanceName(subject)} try ${number}.log`, await reader.whole());
  const { size, start, end, pieces, rest, complete } = reader;
  return html`
    <div class="toolbar row">
      ${picker}
      ${size !== null && html`<small>${bytes(size)}${complete ? "" : " · live"}</small>`}
      <div class="row end">
        <${Button}
          kind="quiet"
          icon=${ArrowUpToLine}
          label="Go to the start"
          onClick=${() => setPlace({ fromStart: true })}
        />
        <${Button}
          kind="quiet"
          icon=${ArrowDownToLine}
          label="Go to the end"
          onClick=${() => setPlace({ fromStart: false })}
        />
        <${Button}
          kind="quiet"
          icon=${Download}
          label="Download the log"
          disabled=${!size}
          onClick=${() => attempt(download())}
        />
      </div>
    </div>
    <div class="scroller log" role="log" aria-live="off" aria-label="Log" tabindex="0" ref=${ref} onScroll=${onScroll}>
      ${size === null && html`<${Pending} error=${error} />`}
      ${size === 0 && html`<${Empty} title=${complete ? "This try wrote nothing" : "Nothing written yet"} />`}
      ${
        start > 0 &&
        html`<${Button} onClick=${() => more(reader.earlier())}>Show more of the ${bytes(start)} before this<//>`
      }
      <div>${pieces.map(({ start, text }) => html`<${Piece} key=${start} text=${text} />`)}</div>
      ${rest && draw(rest)}
      ${
        reader.behind &&
        html`<${Button} onClick=${() => more(reader.later())}>Show more of the ${bytes(size - end)} after this<//>`
      }
    </div>
  `;
}

export function Log({ subject, number, picker, task }) {
  if (task.kind === "empty") return html`<${Empty} title="No log">This task does no work, so it has no Pod.<//>`;
  if (!number) return html`<${Empty} title="No log">This task has not run.<//>`;
  return html`<${Window} key=${number} subject=${subject} number=${number} picker=${picker} />`;
}
