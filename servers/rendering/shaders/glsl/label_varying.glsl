// See `passes/labels.py`. The stage defines BETWEEN as its own side, and LABEL_AT.
#ifdef FACE
VARYING(LABEL_AT) flat BETWEEN LABEL v_label;
#else
VARYING(LABEL_AT) BETWEEN LABEL v_label;
#endif
