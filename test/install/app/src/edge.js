// A Cloudflare Worker. A request brings the model and the picture.
import { classify } from "./classify.js";

export default {
  async fetch(request) {
    const form = await request.formData();
    return Response.json(
      await classify(await form.get("model").arrayBuffer(), form.get("picture")),
    );
  },
};
