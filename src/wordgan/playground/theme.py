"""The CSS and the gradio theme of the playground."""

import gradio as gr

from wordgan.report.colors import GENERATED

CSS = """
.gradio-container { max-width: 1120px !important; width: 100%; margin: 0 auto; overflow: clip !important; }
.gradio-container .html-container { padding: 0; }
.brand { color: var(--color-accent) !important; font-size: .8rem; font-weight: 700; letter-spacing: .08em; }
.heading h1 { margin: 0 0 2px !important; font-size: 2.1rem !important; letter-spacing: -.02em; }
.heading p { margin: 0 !important; overflow-wrap: anywhere; }
/* The fields can be taller than the window. */
button.primary { position: sticky; bottom: 12px; z-index: 10; }
.muted { color: var(--body-text-color-subdued) !important; }
.output {
  min-height: 12rem; max-height: 75vh; padding: 12px 20px; overflow-y: auto; overflow-wrap: anywhere;
  border: 1px solid var(--border-color-primary); border-radius: 12px;
  background: var(--block-background-fill);
}
.output p { margin: 0 !important; padding: 7px 0; }
.output .line { display: flex; gap: 10px; padding: 7px 0; align-items: baseline; cursor: pointer; }
.output .line span { flex: 1; min-width: 0; }
.output .line small { max-width: 35%; }
.output .line .score { font-variant-numeric: tabular-nums; }
.output .line:has(input:not(:checked)) span { opacity: .45; text-decoration: line-through; }
.output span { font: 1.1rem/1.45 "Iowan Old Style", Charter, Georgia, serif; white-space: pre-wrap; }
.output small { color: var(--body-text-color-subdued); }
.output .line + .line { border-top: 1px solid var(--border-color-primary); }
.output .line.selected {
  margin: 0 -10px !important; padding: 7px 10px; border-radius: 8px;
  background: var(--color-accent-soft); box-shadow: inset 3px 0 var(--color-accent);
}
.output .error-message {
  margin: 6px 0 !important; padding: 10px 14px; border-radius: 8px; background: #fdf1d6; color: #5f4300;
}
@media (max-width: 640px) {
  .gradio-container .app { padding: 12px !important; }
  .output { padding: 8px 14px; }
}
"""


def create_theme() -> gr.themes.Base:
    """Return the theme, which uses system fonts only."""
    return gr.themes.Base(
        primary_hue="blue",
        neutral_hue="gray",
        radius_size="lg",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    ).set(
        body_background_fill="#f7f7f5",
        body_text_color_subdued="*neutral_500",
        button_primary_background_fill=GENERATED,
        button_primary_text_color="white",
        input_border_width="1px",
    )
