// The entry point of the web page, a Preact app that the daemon serves at /web.
import { render } from "preact";
import { App } from "./app/app.tsx";
import "./styles/theme.css";
import "./styles/components.css";
import "./styles/layout.css";
import "./styles/prose.css";
import "./styles/search.css";
import "./styles/notes.css";
import "./styles/tree.css";
import "./styles/chats.css";
import "./styles/graph.css";
import "./styles/review.css";
import "./styles/usage-and-status.css";
import "./styles/skills.css";

render(<App />, document.body.appendChild(document.createElement("div")));
