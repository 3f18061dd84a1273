const OF_EVERY_LAYER = `
  burnin_update clip dont_update dontload dontloadscales dontsave learning_rate onlyforward smooth stopbackward stream
  train_only_bn wait_stream`;
const OF_CONVOLUTIONS = "angle assisted_excitation bin_output dot grad_centr reverse steps";
const OF_HEADS = `
  absolute bias_match class_scale cls_normalizer coord_scale counters_per_class delta_normalizer dets_for_show
  dets_for_track embedding_layer focal_loss ignore_thresh iou_loss iou_normalizer iou_thresh iou_thresh_kind jitter
  label_smooth_eps log map mask_scale max max_delta noobject_scale obj_normalizer object_scale objectness_smooth random
  rescore resize show_details sim_thresh sqrt thresh track_ciou_norm track_history_size truth_thresh uc_normalizer`;
const OF_OTHERS = `
  dropblock dropblock_size_abs dropblock_size_rel exposure flip noloss probability ratio saturation shift`;

/** The keys that Darknet reads only for training, tracking or logging. */
export const TRAINING_KEYS: ReadonlySet<string> = /* @__PURE__ */ new Set(
  [OF_EVERY_LAYER, OF_CONVOLUTIONS, OF_HEADS, OF_OTHERS].flatMap((keys) =>
    keys.trim().split(/\s+/),
  ),
);
