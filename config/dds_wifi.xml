<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for a fleet on Wi-Fi: no multicast, small datagrams, and discovery that outlasts loss.

     Copy this file, put the fog's address in the line marked FILL IN, and on every machine:
       export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/dds_wifi.xml
       export ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT
-->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>wifi</transport_id>
        <type>UDPv4</type>
        <!-- A longer datagram is cut into IP fragments, and is lost with any one of them.
             Keep this 200 above the scenario's link.packet_bytes, or DDS cuts each chunk in two. -->
        <maxMessageSize>1400</maxMessageSize>
        <!-- So many ROS 2 processes are looked for at each address below. -->
        <maxInitialPeersRange>16</maxInitialPeersRange>
        <sendBufferSize>1048576</sendBufferSize>
        <receiveBufferSize>4194304</receiveBufferSize>
        <non_blocking_send>true</non_blocking_send>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="aerial_fl_wifi" is_default_profile="true">
      <rtps>
        <useBuiltinTransports>false</useBuiltinTransports>
        <userTransports><transport_id>wifi</transport_id></userTransports>
        <builtin>
          <initialPeersList>
            <!-- Drones call the fog, which answers whoever calls. Add a line for any other machine to call. -->
            <locator><udpv4><address>192.168.1.10</address></udpv4></locator> <!-- FILL IN: the fog -->
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
          <!-- Naming a unicast locator turns multicast off. -->
          <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
          <discovery_config>
            <!-- Peers stay known through an outage of this length, so they go on at once after it. -->
            <leaseDuration><sec>60</sec></leaseDuration>
            <leaseAnnouncement><sec>2</sec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
