// Everything that the first drawing of the fleet does not need.

import * as device from "./device-view.js";
import { h } from "./dom.js";
import * as events from "./events-view.js";
import * as host from "./host-view.js";
import * as hosts from "./hosts-view.js";
import * as job from "./job-view.js";
import * as jobs from "./jobs-view.js";
import * as reports from "./reports-view.js";
import * as targets from "./targets-view.js";

document.head.append(h("link", { rel: "stylesheet", href: "static/uplot/uPlot.min.css" }));

export { drawCharts } from "./plot.js";
export const VIEWS = { device, events, host, hosts, job, jobs, reports, targets };
