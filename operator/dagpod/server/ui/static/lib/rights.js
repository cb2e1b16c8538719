// What the user may do in this namespace, so that a button which would be refused is greyed out.
import { signal } from "./signal.js";

export const rights = signal({});

/** Props for a control that needs a right. */
export const needs = (right) =>
  rights.get()[right] === false ? { disabled: true, title: "Your roles in this namespace do not allow this" } : {};
