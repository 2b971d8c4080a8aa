import { render } from "preact";
import { App } from "./shell/app.tsx";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/prose.css";
import "./styles/search.css";
import "./styles/notes.css";
import "./styles/tree.css";
import "./styles/chats.css";
import "./styles/graph.css";
import "./styles/review.css";
import "./styles/figures.css";
import "./styles/skills.css";

render(<App />, document.body.appendChild(document.createElement("div")));
