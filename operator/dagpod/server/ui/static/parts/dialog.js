// The one open dialog. It is the browser's own, which traps the focus and gives it back.
import { X } from "../vendor/icons.js";
import { h, html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { route } from "../lib/route.js";
import { signal } from "../lib/signal.js";
import { Button } from "./controls.js";
import { Problem } from "./display.js";
import { toast } from "./toast.js";

const current = signal(null);
route.listen(() => current.set(null)); // A dialog acts on the place where it was opened.

/** A click handler that opens a component made of a `Dialog`. */
export const opens = (component, props) => () => current.set(h(component, props));

export const DialogHost = () => current.use();

/** Inputs rewrite line ends, so a field that the user has not changed gives exactly the text that it was given. */
export function fieldsOf(form) {
  const shown = (field) => field.defaultValue?.replace(/\r\n?|\n/g, field.matches("textarea") ? "\n" : "");
  const named = [...form.elements].filter((field) => field.name);
  return Object.fromEntries(
    named.map((field) => [field.name, field.value === shown(field) ? field.defaultValue : field.value]),
  );
}

/** `onSubmit` gets the form's fields and returns what to tell the user. If it throws, the dialog stays open. */
export function Dialog({ title, submit, danger, disabled, onSubmit, onInput, children }) {
  const ref = useRef(null);
  const [{ busy, error }, setProgress] = useState({});
  const close = () => ref.current?.close();
  useLayoutEffect(() => {
    ref.current.showModal();
    ref.current.querySelector(".content :is(input, textarea, select):not([readonly]), footer button")?.focus();
  }, []);
  async function send(event) {
    event.preventDefault();
    if (busy || disabled) return;
    setProgress({ busy: true });
    try {
      toast(await onSubmit(fieldsOf(event.target)));
      close();
    } catch (error) {
      setProgress({ error });
    }
  }
  return html`
    <dialog ref=${ref} aria-label=${title} onClose=${() => current.set(null)}>
      <form onSubmit=${send} onInput=${onInput}>
        <header>
          <h2>${title}</h2>
          <${Button} kind="quiet" icon=${X} label="Close" onClick=${close} />
        </header>
        <div class="content">${children}</div>
        ${error && html`<${Problem} error=${error} />`}
        ${
          submit &&
          html`
            <footer>
              <${Button} onClick=${close}>Back<//>
              <${Button} type="submit" kind=${danger ? "danger" : "primary"} disabled=${disabled} aria-busy=${busy}>
                ${submit}
              <//>
            </footer>
          `
        }
      </form>
    </dialog>
  `;
}

export const Confirm = ({ text, ...dialog }) => html`<${Dialog} danger ...${dialog}><p>${text}</p><//>`;
