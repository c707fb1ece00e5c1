// Lays a graph out away from the page's own thread.
import { layOut } from "./layout.js";

addEventListener("message", ({ data }) => postMessage(layOut(data.count, data.edges)));
