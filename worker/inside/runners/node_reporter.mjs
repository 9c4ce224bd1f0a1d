// A reporter for Node's test runner. It prints nothing, and passes the events on to Hornet.
import send from "./send.cjs";

function describe(error) {
  const cause = error?.cause ?? error;
  return String(cause?.stack ?? cause?.message ?? cause ?? "").slice(0, 4000);
}

export default async function* reporter(events) {
  for await (const { type, data } of events) {
    if (!["test:start", "test:pass", "test:fail", "test:stderr"].includes(type)) continue;
    const error = data.details?.error;
    const line = {
      from: "node",
      type,
      name: data.name,
      nesting: data.nesting,
      file: data.file,
      skipped: Boolean(data.skip || data.todo),
      suite: data.details?.type === "suite",
      milliseconds: data.details?.duration_ms,
      failure: error?.failureType,
      text: type === "test:stderr" ? data.message.slice(0, 2000) : describe(error),
    };
    send(line);
  }
}
