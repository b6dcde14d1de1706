// The newcomer's view: a crowd with its audit, and bots against people.

import "try/bots.js";
import { audit } from "try/crowd.js";
import { refreshTargets } from "try/target.js";

export const refresh = (everything) => Promise.all([refreshTargets(), everything && audit.refresh()]);
