<?xml version="1.0" encoding="UTF-8"?>
<!--
  A Fast DDS profile for the process that PUBLISHES images. The stock 512 KB segment is smaller
  than one VGA frame, so frames come late or never. Put this file's path in:

    FASTRTPS_DEFAULT_PROFILES_FILE   Humble and Jazzy
    FASTDDS_DEFAULT_PROFILES_FILE    Kilted and later

  28 MB holds a 4K frame or four at 1080p, and two fit the 64 MB that Docker gives /dev/shm.
  It names no network transport, so ROS's settings for the discovery range keep their effect.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>29360128</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_segment</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
