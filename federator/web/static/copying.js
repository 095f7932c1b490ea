// Text with a button that copies it.

import { h } from "./dom.js";

export const copyButton = (text, label, main = false) =>
  h("button", { type: "button", class: main && "main", "data-copy": text }, label);

export const copyable = (text) => h("div", { class: "copyable" }, h("pre", {}, text), copyButton(text, "Copy"));

// navigator.clipboard exists only over HTTPS and on localhost, and federator is mostly reached by plain HTTP.
function copy(button) {
  function supply(event) {
    event.clipboardData.setData("text/plain", button.dataset.copy);
    event.preventDefault();
  }
  document.addEventListener("copy", supply);
  getSelection().selectAllChildren(button); // Safari copies only while something is selected
  const copied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", supply);
  return copied;
}

export function copyOnClick(root) {
  const toast = document.getElementById("toast");
  let timer = 0;
  root.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    toast.textContent = copy(target) ? "Copied" : "The browser refused to copy. Select the text instead.";
    clearTimeout(timer);
    timer = setTimeout(() => (toast.textContent = ""), 3000);
  });
}
