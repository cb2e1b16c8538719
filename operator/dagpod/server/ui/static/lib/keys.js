// The keyboard. A control with `data-key` is pressed by that key, so a shortcut exists exactly where its control does.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else control.click();
}

/** Arrow keys move between the `data-cell` elements of `data-row` elements. Rows line up at their ends. */
export function moveFocus(event) {
  const row = event.target.closest("[data-row]");
  if (!ARROWS[event.key] || !row || event.altKey || event.metaKey) return;
  const [down, right] = ARROWS[event.key];
  const cells = (element) => [...element.querySelectorAll("[data-cell]")].reverse();
  const rows = [...event.currentTarget.querySelectorAll("[data-row]")];
  const targets = cells(rows[rows.indexOf(row) + down] ?? row);
  const column = cells(row).indexOf(event.target) - right;
  targets[Math.max(0, Math.min(column, targets.length - 1))]?.focus();
  event.preventDefault();
}
