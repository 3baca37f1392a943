// The server draws every page. This script sends forms without leaving them, so that a refusal or a lost
// connection costs nobody their text, and adds keyboard shortcuts. Attributes named data-* turn each part on.
"use strict";

const MAX_UPLOAD = 25e6;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const on = (type, selector, act) =>
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) act(target, event);
  });

let isUnsaved = false;

function tell(place, text) {
  const box = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text });
  place.replaceChildren(box);
}

// Shows the answer in `place`, or in `onFailure` if it is a refusal. Gives the response, if there was one.
async function ask(url, options, place, onFailure = place) {
  let response, text;
  try {
    response = await fetch(url, { ...options, headers: { "X-Goldengit": "1" } });
    text = await response.text();
  } catch (error) {
    if (error.name !== "AbortError") tell(onFailure, "The server cannot be reached. What you typed is still here, so try again in a moment.");
    return null;
  }
  if (response.status === 204) return response;
  if (response.headers.get("Content-Type")?.startsWith("text/html") && response.status <= 500) {
    (response.ok ? place : onFailure).innerHTML = text;
  } else if (response.status === 401) {
    tell(onFailure, "Your link no longer works. Open a new one in another tab, then try again here: your text is kept.");
  } else {
    tell(onFailure, `The server could not do that (${response.status}). What you typed is still here.`);
  }
  return response;
}

// Forms

async function send(form, button) {
  if (form.ariaBusy === "true") return;
  const outcome = one(".outcome", form);
  if (all("[type=file]", form).some((input) => input.files[0]?.size > MAX_UPLOAD)) {
    return tell(outcome, "That file is over 25 MB, which is the limit here.");
  }
  const place = form.dataset.send ? one(form.dataset.send) : outcome;
  const body = new FormData(form, button);
  form.ariaBusy = "true";
  // A field named "action" hides the form's own property.
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const response = await ask(url, { method: "POST", body }, place, outcome);
  if (response?.status === 204) {
    isUnsaved = false;
    return location.assign(response.headers.get("Location"));
  }
  form.ariaBusy = "false";
  if (response?.ok) {
    if (place !== outcome) outcome.replaceChildren();
    else outcome.scrollIntoView({ block: "nearest" });
    for (const box of all("[data-clear]", form)) {
      box.value = "";
      box.focus();
    }
  } else outcome.scrollIntoView({ block: "nearest" });
}

on("submit", "form[data-send]", (form, event) => {
  const button = event.submitter;
  if (button?.hasAttribute("data-leave")) return;
  event.preventDefault();
  const needed = button?.dataset.needs && form.elements[button.dataset.needs];
  if (needed && !needed.value.trim()) {
    needed.placeholder = "Say what is wrong, then press Enter";
    needed.pressesOnEnter = button;
    needed.focus();
  } else send(form, button);
});

on("change", "[data-resets]", (input) => one(input.dataset.resets).replaceChildren());
on("change", "form[data-auto]", (form) => form.checkValidity() && send(form));
on("click", "[data-all]", (button) => {
  const boxes = all("[type=checkbox]", button.closest("[data-group]"));
  const ticked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = ticked;
});

// Calls `work` once typing pauses, and cancels the request of the call before.
function whenSettled(work) {
  let timer, running;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      running?.abort();
      running = new AbortController();
      work(running.signal, ...values);
    }, 150);
  };
}

const filter = whenSettled(async (signal, form) => {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const url = `${form.getAttribute("action")}?${query}`;
  const [page, place] = [document.createElement("template"), one(form.dataset.filter)];
  if ((await ask(url, { signal }, page, place))?.ok) {
    place.replaceChildren(...one(form.dataset.filter, page.content).childNodes);
    history.replaceState(null, "", url);
  }
});
on("input", "form[data-filter]", filter);

// The form for an item

const preview = whenSettled((signal, form) => {
  const body = new FormData(form);
  body.delete("file");
  ask(form.dataset.preview, { method: "POST", body, signal }, one("#preview"));
});
on("input", "form[data-preview]", preview);
on("input", "form[data-guard]", (_, event) => (isUnsaved ||= event.target.name !== "sample"));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

const focusFirst = (within) => one("textarea, select, input:not([type=hidden])", within)?.focus();
let added = 0;

on("click", "[data-reveal]", (button) => {
  const field = one(`[data-field="${button.dataset.reveal}"]`);
  const menu = button.closest("details");
  menu.before(field);
  field.hidden = menu.open = false;
  button.remove();
  focusFirst(field);
});
on("click", "[data-add]", (button) => {
  const template = button.previousElementSibling;
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll(button.parentNode.dataset.mark, `added${added++}`));
  focusFirst(template.previousElementSibling);
});
on("click", "[data-remove]", (button) => {
  const list = button.closest(".repeat");
  button.closest(".row").remove();
  list.lastElementChild.focus();
  list.dispatchEvent(new Event("input", { bubbles: true }));
});

// The keyboard

document.addEventListener("keydown", (event) => {
  const box = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (event.isComposing || event.altKey) return;
  if (event.key === "Enter" && box?.form) {
    const sends = event.ctrlKey || event.metaKey || (box.hasAttribute("data-enter") && !event.shiftKey);
    const button = (!event.shiftKey && box.pressesOnEnter) || (sends && one("[data-submit]", box.form));
    if (button) event.preventDefault(), button.click();
  } else if (event.key === "Escape" && box) {
    box.pressesOnEnter = null;
    box.blur();
  } else if (!(box || event.ctrlKey || event.metaKey || event.repeat)) {
    // On a layout without Latin letters, the key's place stands for its letter.
    const key = /^[ -~]$/.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
    const target = all("[data-key]").find((each) => each.dataset.key === key);
    if (target) event.preventDefault(), target.matches("input, textarea") ? target.focus() : target.click();
  }
});

// On arrival

const address = new URL(one("[data-address]")?.dataset.address ?? location.href, location.href);
address.searchParams.delete("token"); // The cookie has it now, and a copied address must not.
history.replaceState(null, "", address);
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = "false")));
all("form[data-preview]").forEach((form) => preview(form));
for (const details of all("[data-remember]")) {
  details.open = localStorage[details.dataset.remember] !== "closed";
  details.addEventListener("toggle", () => (localStorage[details.dataset.remember] = details.open ? "open" : "closed"));
}
(async () => {
  for (const place of all("[data-load]")) {
    await ask(place.dataset.load, {}, place);
    place.ariaBusy = "false";
  }
})();
