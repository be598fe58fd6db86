"""The models that judge outputs. They only ever report: no method may train or rank by them."""
