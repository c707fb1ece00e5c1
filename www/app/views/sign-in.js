import { html } from "../../vendor/ui.js";
import { signIn } from "../lib/api.js";
import { Card, Input, useTitle } from "../ui/basics.js";
import { Form } from "../ui/form.js";

export function SignIn() {
  useTitle("Sign in");
  return html`<div class="sign-in">
    <${Card} title="Sign in" note="This daemon needs a token. It is kept only in this tab." kind="padded">
      <${Form} submit="Sign in" run=${(/** @type {{token: string}} */ { token }) => signIn(token.trim())}>
        <input hidden autocomplete="username" value="sonde" />
        <${Input} label="Token" name="token" type="password" autocomplete="current-password" required autofocus />
      <//>
    <//>
    <p class="note">To make one, run this on the daemon's machine:</p>
    <pre>sonde token create NAME --role admin</pre>
  </div>`;
}
