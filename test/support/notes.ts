import { renderMarkedItem } from "../../src/text/markdown/markers.ts";

/** A note of marked items, from their ids to their texts, or to their text and fields. */
export const listOf = (items) =>
  Object.entries(items)
    .map(([id, item]) => {
      const { text, ...fields } = typeof item === "string" ? { text: item } : item;
      return renderMarkedItem({ id, ...fields }, text);
    })
    .join("\n");

export const noteOf = (fields, text) =>
  `---\n${Object.entries(fields)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join("")}---\n\n${text}\n`;
