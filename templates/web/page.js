// The server renders all HTML. This keeps it fresh, sends the forms, and gives the keys their meaning.
"use strict";

const POLL_MS = 500;
const token = new URLSearchParams(location.search).get("token");
const run = document.body.dataset.run;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const address = (path, query = {}) => `${path}?${new URLSearchParams({ token, ...query })}`;
const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

// Outcomes

function tell(message, tone) {
  byId("outcome").textContent = message;
  byId("outcome").className = tone;
}

function tellOutcome(done) {
  tell(done.message, done.is_good ? "good" : "bad");
}

const sending = new Set();

async function post(action, body) {
  const response = await fetch(action, { method: "POST", body });
  const isJson = response.headers.get("Content-Type") === "application/json";
  return isJson ? response.json() : { message: await response.text() };
}

// Resolves to the value of the button that closed the dialog, or to "".
function ask(notice) {
  const dialog = byId("notice");
  const hasHooks = notice.hooks.length > 0;
  byId("notice-question").textContent = notice.question;
  byId("notice-lines").replaceChildren(
    ...notice.lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })),
  );
  byId("hook-names").textContent = notice.hooks.join(", ");
  byId("confirm").textContent = notice.verb;
  byId("confirm").hidden = hasHooks;
  for (const id of ["notice-hooks", "run-hooks", "skip-hooks"]) byId(id).hidden = !hasHooks;
  dialog.returnValue = "";
  dialog.showModal();
  byId("cancel").focus();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

// Null if the user was told what the action would touch, and did not want that.
async function carryOut(action, body) {
  let done = await post(action, body);
  while (done.notice) {
    if (byId("notice").open) return null; // one yes must not answer two questions
    tell("", "");
    const answer = await ask(done.notice);
    if (!answer) return null;
    body.set("confirmed", done.notice.mark);
    if (answer !== "yes") body.set("hooks", answer);
    tell("Working…", "plain");
    done = await post(action, body);
  }
  return done;
}

async function send(form, submitter) {
  if (sending.has(form.action)) return;
  sending.add(form.action);
  // Now, as a refresh moves the fields to a new form.
  const texts = [...form.querySelectorAll("textarea")].map((field) => [field, field.value]);
  const focused = document.activeElement;
  form.ariaBusy = "true";
  tell("Working…", "plain");
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    if ("bulk" in form.dataset && byId("with-concerns").checked) body.set("with_concerns", "yes");
    const typed = focused.form === form ? focused.value : null;
    const done = await carryOut(form.action, body);
    if (!done) return;
    if (done.is_gone) {
      remember("outcome", done);
      location.assign(address("/"));
      return;
    }
    if (done.job) remember("jobs", [...recall("jobs", []), done.job]);
    if (done.is_good) {
      if (body.has("branch")) remember("branch", body.get("branch"));
      // The user may have typed on meanwhile, here or in another field.
      if (focused.value === typed) focused.blur();
      for (const [field, sent] of texts) {
        if (field.value.startsWith(sent)) field.value = field.value.slice(sent.length);
        saveDraft(field);
      }
    }
    await refresh();
    tellOutcome(done);
  } catch {
    tell("The server does not answer, so this may not have been done. Start it again: hornet serve", "bad");
  } finally {
    sending.delete(form.action);
    form.ariaBusy = null;
  }
}

// Typed text

const FIELDS = "input[id], textarea[id], select[id]";
const draftsKey = `drafts ${document.body.dataset.root} ${run}`;
const drafts = () => JSON.parse(localStorage.getItem(draftsKey)) ?? {};

function saveDraft(field) {
  localStorage.setItem(draftsKey, JSON.stringify({ ...drafts(), [field.id]: field.value || undefined }));
}

function restoreDrafts() {
  for (const [id, value] of Object.entries(drafts())) {
    if (!byId(id)) byId("unsent").append(Object.assign(document.createElement("textarea"), { id, ariaLabel: "Not sent" }));
    byId(id).value = value;
  }
  tidyUnsent();
}

// A field that has the focus stays too, or the next keys would be shortcuts.
const isInUse = (field, focused) => field === focused || (field.tagName === "TEXTAREA" && field.value !== "");

function tidyUnsent() {
  for (const field of byId("unsent").querySelectorAll(FIELDS)) {
    if (!isInUse(field, document.activeElement)) field.remove();
  }
  byId("unsent").hidden = !byId("unsent").querySelector(FIELDS);
}

// Staying fresh

function keepingState(region, replace) {
  const focused = document.activeElement;
  const fields = [region, byId("unsent")].flatMap((place) => [...place.querySelectorAll(FIELDS)]);
  const folds = new Map(foldsIn(region).map(([key, fold]) => [key, fold.open]));
  replace();
  for (const old of fields) {
    const field = region.querySelector(`#${CSS.escape(old.id)}`);
    if (!field) {
      if (!old.isConnected && isInUse(old, focused)) {
        byId("unsent").append(old);
        byId("unsent").hidden = false;
      }
      continue;
    }
    if (old.tagName !== "SELECT") {
      field.replaceWith(old); // with its text and its caret
    } else if ([...field.options].some((option) => option.value === old.value)) {
      field.value = old.value;
    }
  }
  for (const [key, fold] of foldsIn(region)) fold.open = folds.get(key) ?? fold.open;
  if (focused.id && focused !== document.activeElement) byId(focused.id)?.focus({ preventScroll: true });
  tidyUnsent();
}

function foldsIn(region) {
  return [...region.querySelectorAll("section[id]")].flatMap((section) =>
    [...section.querySelectorAll("details")].map((fold, number) => [`${section.id} ${number}`, fold]),
  );
}

let shownContent = null;

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("content");
  // A button that is replaced between the press and the release loses the click.
  if (!fresh || fresh.outerHTML === shownContent) return;
  shownContent = fresh.outerHTML;
  const content = byId("content");
  keepingState(content, () => content.replaceChildren(...fresh.childNodes));
  content.dataset.stamp = fresh.dataset.stamp;
  fillIn();
}

let shownLive = null;

async function poll() {
  try {
    const response = await fetch(address("/live", run ? { run } : {}));
    if (!response.ok) {
      showOffline(await response.text());
      return;
    }
    const live = await response.json();
    showOffline("");
    if (live.html !== shownLive) {
      shownLive = live.html;
      keepingState(byId("live"), () => (byId("live").innerHTML = live.html));
    }
    if (live.stamp !== byId("content").dataset.stamp) await refresh();
    await followJobs();
  } catch {
    showOffline("The server does not answer. Builds go on, and so will this page once you run: hornet serve");
  } finally {
    setTimeout(poll, document.hidden ? 10 * POLL_MS : POLL_MS);
  }
}

function showOffline(message) {
  byId("offline").hidden = !message;
  if (byId("offline").textContent !== message) byId("offline").textContent = message;
}

async function followJobs() {
  for (const job of recall("jobs", [])) {
    const done = await (await fetch(address(`/job/${job}`))).json();
    if (!done) continue;
    remember("jobs", recall("jobs", []).filter((other) => other !== job));
    await refresh();
    tellOutcome(done);
  }
}

// The inbox

function filter() {
  if (!byId("filter")) return;
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const wanted = byId("group").value;
  for (const group of all(".group")) {
    const rows = [...group.querySelectorAll("li")];
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = (wanted && wanted !== group.dataset.group) || !words.every((word) => text.includes(word));
    }
    group.hidden = rows.every((row) => row.hidden);
  }
  byId("no-match").hidden = shownRuns().length > 0;
  remember("filter", [byId("filter").value, wanted]);
  remember("order", shownRuns().map((link) => link.textContent));
}

const shownRuns = () => all(".runs li:not([hidden]) > a");

function fillIn() {
  if (byId("branch")) byId("branch").value ||= recall("branch", "");
  filter();
}

// Keys

function move(by) {
  if (run) {
    const order = recall("order", []);
    const next = order.includes(run) && order[order.indexOf(run) + by];
    location.assign(next ? address(`/run/${encodeURIComponent(next)}`) : address("/"));
    return;
  }
  const links = shownRuns();
  const at = links.indexOf(document.activeElement);
  links[Math.min(Math.max(at + by, 0), links.length - 1)]?.focus();
}

function onKey(event) {
  const field = event.target.closest("input, textarea, select");
  if (event.key === "Escape") {
    field?.blur();
    tell("", "");
  } else if (event.key === "Enter" && field?.id === "filter") {
    event.preventDefault();
    move(1);
  } else if (event.key === "Enter" && field?.form && (event.ctrlKey || event.metaKey)) {
    field.form.requestSubmit(field.form.querySelector("button"));
  } else if (field || event.ctrlKey || event.metaKey || event.altKey || all("dialog[open]").length) {
    return;
  } else if (event.key === "j" || event.key === "k") {
    move(event.key === "j" ? 1 : -1);
  } else {
    const target = all("[data-key]").find((element) => element.dataset.key === event.key);
    if (!target || event.repeat) return;
    event.preventDefault();
    if (target.matches("a, button")) {
      target.click();
    } else {
      target.focus();
    }
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("input", (event) => {
  if (event.target.closest(".filters")) filter();
  if (event.target.matches("textarea")) saveDraft(event.target);
});
document.addEventListener("focusout", () => setTimeout(tidyUnsent));
document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target, event.submitter);
});
document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]");
  if (opener) byId(opener.dataset.opens).showModal();
  const closer = event.target.closest("[data-closes]");
  closer?.closest("dialog").close(closer.value);
  if (event.target.id === "outcome" && getSelection().isCollapsed) tell("", "");
});

if (byId("filter")) {
  const [words, group] = recall("filter", ["", ""]);
  byId("filter").value = words;
  if ([...byId("group").options].some((option) => option.value === group)) byId("group").value = group;
}
fillIn();
restoreDrafts();
if (run) {
  remember("last", run);
} else {
  byId(`run-${recall("last", "")}`)?.focus();
}
if (recall("outcome")) {
  tellOutcome(recall("outcome"));
  remember("outcome", null);
}
if (byId("content").dataset.stamp) setTimeout(poll, POLL_MS);
