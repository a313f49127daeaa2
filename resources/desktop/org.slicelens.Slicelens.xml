<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-slicelens-recipe">
    <comment>Slicelens recipe</comment>
    <sub-class-of type="text/plain"/>
    <icon name="org.slicelens.Slicelens"/>
    <magic>
      <match type="string" offset="0:3" value="slicelens-recipe "/>
    </magic>
    <glob pattern="*.recipe"/>
  </mime-type>
  <mime-type type="application/x-slicelens-workspace">
    <comment>Slicelens workspace</comment>
    <sub-class-of type="text/plain"/>
    <icon name="org.slicelens.Slicelens"/>
    <magic>
      <match type="string" offset="0:3" value="slicelens-workspace "/>
    </magic>
    <glob pattern="*.slicelens"/>
  </mime-type>
</mime-info>
