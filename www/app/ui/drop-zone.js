import { html, Upload, useState } from "../../vendor/ui.js";
import { Icon } from "./basics.js";

// A file dropped beside the zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());

/** Takes files, dropped or chosen. @param {{title: string, onFiles: (files: File[]) => void, children: Children}} props */
export function DropZone({ title, onFiles, children }) {
  const [over, setOver] = useState(false);

  function onDrop(/** @type {DragEvent} */ event) {
    setOver(false);
    onFiles([...(event.dataTransfer?.files ?? [])]);
  }
  function onChange(/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget: input }) {
    onFiles([...(input.files ?? [])]);
    input.value = "";
  }

  return html`<label class="drop-zone ${over ? "over" : ""}" onDrop=${onDrop}
    onDragOver=${() => setOver(true)} onDragLeave=${() => setOver(false)}>
    <input class="unseen" type="file" multiple onChange=${onChange} />
    <${Icon} shape=${Upload} />
    <strong>${title}</strong>
    <span class="note">${children}</span>
  </label>`;
}
