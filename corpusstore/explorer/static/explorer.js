// Fills each panel as its answer arrives, and keeps the form's splits in step with its grouping.
"use strict";

/** Show a message in place of a panel, with a button that asks again. */
function interrupt(panel, state, message, retry) {
  const line = Object.assign(document.createElement("p"), { className: state });
  const button = Object.assign(document.createElement("button"), { textContent: "Ask again" });
  line.setAttribute("role", state === "error" ? "alert" : "status");
  line.append(message, " ", button);
  button.addEventListener("click", retry);
  panel.replaceChildren(line);
  return button;
}

/** The messages of a response that holds a line of JSON for each. */
async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Ending the request is what tells the server to stop working. */
async function fill(panel, busy) {
  const request = new AbortController();
  const retry = () => fill(panel, busy);
  const [status, bar, stop] = busy.children;
  stop.onclick = () => request.abort("stopped");
  addEventListener("pagehide", () => request.abort("left"), { once: true });
  panel.replaceChildren(busy);
  panel.ariaBusy = "true";
  try {
    const response = await fetch(panel.dataset.address, { signal: request.signal });
    for await (const { html, phase, share } of messages(response)) {
      if (html !== undefined) {
        panel.innerHTML = html; // The server has escaped all text in it.
        return;
      }
      if (status.textContent !== `${phase}…`) status.textContent = `${phase}…`;
      if (share === null) bar.removeAttribute("value");
      else bar.value = share;
    }
    throw new Error("The answer was cut off.");
  } catch {
    const { aborted, reason } = request.signal;
    const fault = "No answer came. See whether the explorer is still running in its terminal.";
    const button = interrupt(panel, aborted ? "empty" : "error", aborted ? "Stopped." : fault, retry);
    if (reason === "stopped") button.focus();
  } finally {
    panel.ariaBusy = "false";
  }
}

/** Take the choices of splits from the same page, as it would be under another grouping. */
async function offerSplits(form) {
  const lists = form.querySelectorAll(".control.split select");
  if (!lists.length) return;
  const { by, corpus } = Object.fromEntries(new FormData(form));
  for (const list of lists) list.length = 1;
  const response = await fetch(`${form.action}?${new URLSearchParams({ by, corpus })}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (by !== form.elements.by.value) return;
  for (const list of lists) list.replaceChildren(...page.getElementById(list.id).options);
  for (const list of lists) list.selectedIndex = 0;
}

for (const panel of document.querySelectorAll("[data-address]")) {
  fill(panel, panel.firstElementChild);
}

const form = document.querySelector("form.question");
form?.elements.by?.addEventListener("change", () => offerSplits(form));
form?.addEventListener("submit", (event) => {
  // Empty controls would only lengthen the address.
  event.preventDefault();
  location.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    document.querySelector("input[name=q]").select();
  }
});
