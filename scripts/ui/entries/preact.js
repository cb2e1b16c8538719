import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
export { h, render } from "preact";
export { useEffect, useErrorBoundary, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
