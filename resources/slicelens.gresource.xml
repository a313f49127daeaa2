<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/slicelens/Slicelens">
    <file alias="icons/scalable/apps/org.slicelens.Slicelens.svg">icons/org.slicelens.Slicelens.svg</file>
    <file alias="icons/scalable/actions/slicelens-angle-symbolic.svg">icons/slicelens-angle-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-arrow-symbolic.svg">icons/slicelens-arrow-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-brush-symbolic.svg">icons/slicelens-brush-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-ellipse-symbolic.svg">icons/slicelens-ellipse-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-eraser-symbolic.svg">icons/slicelens-eraser-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-move-symbolic.svg">icons/slicelens-move-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-polygon-symbolic.svg">icons/slicelens-polygon-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-rectangle-symbolic.svg">icons/slicelens-rectangle-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-ruler-symbolic.svg">icons/slicelens-ruler-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-seed-symbolic.svg">icons/slicelens-seed-symbolic.svg</file>
    <file alias="icons/scalable/actions/slicelens-text-symbolic.svg">icons/slicelens-text-symbolic.svg</file>
    <file>demos/blur.jpg</file>
    <file>demos/blur.slicelens</file>
    <file>demos/brick.png</file>
    <file>demos/camera.png</file>
    <file>demos/cells.jpg</file>
    <file>demos/cells.slicelens</file>
    <file>demos/coffee.png</file>
    <file>demos/cone.jpg</file>
    <file>demos/cone.slicelens</file>
    <file>demos/tv.jpg</file>
    <file>demos/tv.slicelens</file>
    <file>demos/em.jpg</file>
    <file>demos/em.slicelens</file>
    <file>demos/hough.jpg</file>
    <file>demos/hough.slicelens</file>
    <file>demos/kernel.jpg</file>
    <file>demos/kernel.slicelens</file>
    <file>demos/log-polar.jpg</file>
    <file>demos/log-polar.slicelens</file>
    <file>demos/mixture.jpg</file>
    <file>demos/mixture.slicelens</file>
    <file>demos/paint.jpg</file>
    <file>demos/paint.slicelens</file>
    <file>demos/pores.jpg</file>
    <file>demos/pores.slicelens</file>
    <file>demos/hologram.jpg</file>
    <file>demos/hologram.slicelens</file>
    <file>demos/photons.jpg</file>
    <file>demos/photons.slicelens</file>
    <file>demos/posterior.jpg</file>
    <file>demos/posterior.slicelens</file>
    <file>demos/scan.jpg</file>
    <file>demos/scan.slicelens</file>
    <file>ui/axis-bar.ui</file>
    <file>ui/batch-dialog.ui</file>
    <file>ui/canvas.ui</file>
    <file>ui/captions.ui</file>
    <file>ui/dataset-picker.ui</file>
    <file>ui/device-chooser.ui</file>
    <file>ui/display-bar.ui</file>
    <file>ui/explain-bar.ui</file>
    <file>ui/explain-panel.ui</file>
    <file>ui/figure-dialog.ui</file>
    <file>ui/gallery.ui</file>
    <file>ui/input-settings.ui</file>
    <file>ui/kernel-editor.ui</file>
    <file>ui/neighbourhood-view.ui</file>
    <file>ui/object-bar.ui</file>
    <file>ui/op-chooser.ui</file>
    <file>ui/paint-panel.ui</file>
    <file>ui/param-editor.ui</file>
    <file>ui/plot-pane.ui</file>
    <file>ui/profile-pane.ui</file>
    <file>ui/show-switch.ui</file>
    <file>ui/slider.ui</file>
    <file>ui/status-bar.ui</file>
    <file>ui/step-card.ui</file>
    <file>ui/step-list.ui</file>
    <file>ui/sweep-sheet.ui</file>
    <file>ui/table-view.ui</file>
    <file>ui/viewer.ui</file>
    <file>ui/volume-bar.ui</file>
    <file>ui/window.ui</file>
    <file>window.css</file>
  </gresource>
</gresources>
