import Multiselect from "@vueform/multiselect";
import "@vueform/multiselect/themes/default.css";
import { createApp } from "vue/dist/vue.esm-bundler.js";

const app = createApp({
  components: { Multiselect },
  data: () => ({
    form: { name: "", email: "", age: null, start: "", plan: "free", days: [], size: null, skills: [], terms: false },
    sent: null,
  }),
  template: `
    <form @submit.prevent="sent = JSON.stringify(form)">
      <label>Name <input v-model.trim="form.name" required></label>
      <label>Email <input v-model.lazy="form.email" type="email"></label>
      <p v-if="form.email.endsWith('.test')" role="alert">That domain gets no mail.</p>
      <label>Age <input v-model.number="form.age" type="number"></label>
      <label>Start <input v-model="form.start" type="date"></label>
      <fieldset>
        <legend>Plan</legend>
        <label v-for="plan in ['free', 'team']"><input v-model="form.plan" type="radio" :value="plan">{{ plan }}</label>
      </fieldset>
      <label v-if="form.plan === 'team'">Team size
        <select v-model="form.size"><option v-for="up in [5, 50]" :value="{ up }">Up to {{ up }}</option></select>
      </label>
      <label>Days <select v-model="form.days" multiple><option v-for="day in ['Mon', 'Tue', 'Wed']">{{ day }}</option></select></label>
      <Multiselect v-model="form.skills" mode="tags" searchable placeholder="Skills" :options="['Go', 'Rust', 'Zig']" />
      <label><input v-model="form.terms" type="checkbox"> I accept the terms</label>
      <button :disabled="!form.terms">Join</button>
    </form>`,
}).mount("main");

window.state = () => JSON.parse(app.sent);
