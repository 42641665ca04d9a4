<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.nightjar.Nightjar</id>
  <name>Nightjar</name>
  <summary>Explore nightly GPU results</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT AND GPL-3.0-only</project_license>
  <description>
    <p>
      Nightjar imports nightly reports in AORTA's format, and numerical-parity reports. It plots them across builds and
      ROCm and torch versions, and finds the regressions and numeric drift that verdicts miss.
    </p>
    <p>It reruns a cell on your machine with its own runner, and writes the summary for the issue.</p>
  </description>
  <launchable type="desktop-id">nightjar.desktop</launchable>
  <provides>
    <binary>nightjar</binary>
    <binary>nightjar-runner</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
