// @ts-nocheck
// Events as a file for a spreadsheet. Its first columns are those of a labels file.

const COLUMNS = ["start", "end", "label", "body", "person", "decided_at", "confidence", "completed", "count"];
const MEASURES = ["angle", "rest_degrees", "peak_degrees", "out_seconds", "hold_seconds", "back_seconds", "quality", "faults"];

/** An apostrophe keeps text from becoming a formula, and a long id from being rounded. */
function cell(value) {
  if (Array.isArray(value)) return cell(value.join(" "));
  if (typeof value !== "string") return String(value ?? "");
  const guarded = /^[\s=+\-@']|^\d{16,}$/.test(value) ? `'${value}` : value;
  return `"${guarded.replaceAll('"', '""')}"`;
}

export function downloadEvents(events, recordingName) {
  const rows = events.map((event) => [...COLUMNS.map((name) => event[name]), ...MEASURES.map((name) => event.measures[name])].map(cell));
  const text = [[...COLUMNS, ...MEASURES], ...rows].map((row) => `${row.join()}\r\n`).join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  link.download = `${recordingName.replace(/\.[^.]*$/, "")}.events.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
