import { html } from "../../vendor/ui.js";
import { lockout, signIn } from "../lib/api.js";
import { useCell } from "../lib/cell.js";
import { Card, Input, Notice, useTitle } from "../ui/basics.js";
import { Form } from "../ui/form.js";

export function SignIn() {
  useTitle("Sign in");
  const cause = useCell(lockout);
  return html`<div class="sign-in">
    <${Card} title="Sign in" note="This daemon needs a token. It is kept only in this tab." kind="padded">
      ${cause && html`<${Notice} tone="bad">You were signed out, as ${cause}. Anything that you had not yet confirmed was not done.<//>`}
      <${Form} submit="Sign in" run=${(/** @type {{token: string}} */ { token }) => signIn(token.trim())}>
        <input hidden autocomplete="username" value="sonde" />
        <${Input} label="Token" name="token" type="password" autocomplete="current-password" required autofocus />
      <//>
    <//>
    <p class="note">To make one, run this on the daemon's machine:</p>
    <pre>sonde token create NAME --role admin</pre>
  </div>`;
}
