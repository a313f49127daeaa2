<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/slicelens/Slicelens">
    <file alias="icons/scalable/apps/org.slicelens.Slicelens.svg">icons/org.slicelens.Slicelens.svg</file>
    <file>ui/batch-dialog.ui</file>
    <file>ui/canvas.ui</file>
    <file>ui/dataset-picker.ui</file>
    <file>ui/display-bar.ui</file>
    <file>ui/op-chooser.ui</file>
    <file>ui/param-editor.ui</file>
    <file>ui/show-switch.ui</file>
    <file>ui/slider.ui</file>
    <file>ui/status-bar.ui</file>
    <file>ui/step-card.ui</file>
    <file>ui/step-list.ui</file>
    <file>ui/table-view.ui</file>
    <file>ui/viewer.ui</file>
    <file>ui/window.ui</file>
    <file>window.css</file>
  </gresource>
</gresources>
