// The live view. Each module listens to the daemon's messages and looks after its own part of the page.
import "./controls.js";
import "./overlays.js";
import "./pointer.js";
import "./timeline.js";
import { connect } from "./connection.js";

connect();
