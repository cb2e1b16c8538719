// What is in sight of a scrolling element, so that a list of thousands of rows draws only those.
import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";

export const ROW = 28; // Pixels, as --row in the style sheet.
const MARGIN = 15;

export function useSize(ref) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const measure = () => ref.current && setSize({ width: ref.current.clientWidth, height: ref.current.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(ref.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Spread `scroller` on the element that scrolls, and give `padding` to the one that holds the rows. */
export function useWindow(rows, wanted = -1) {
  const ref = useRef(null);
  const { height } = useSize(ref);
  const [top, setTop] = useState(0);
  const first = Math.max(0, Math.min(top, rows.length) - MARGIN);
  const end = Math.min(rows.length, top + Math.ceil(height / ROW) + MARGIN);
  useLayoutEffect(() => {
    const { scrollTop, clientHeight } = ref.current;
    const offset = wanted * ROW - scrollTop;
    if (wanted >= 0 && (offset < 0 || offset > clientHeight - 5 * ROW))
      ref.current.scrollTop += offset - clientHeight / 3;
  }, [wanted]);
  return {
    rows: rows.slice(first, end),
    scroller: { ref, onScroll: (event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW)) },
    padding: { paddingTop: `${first * ROW}px`, paddingBottom: `${(rows.length - end) * ROW}px` },
  };
}
