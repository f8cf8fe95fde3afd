import { render } from "preact";
import { App } from "./app.tsx";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/parts.css";
import "./styles/views.css";

render(<App />, document.body);
